"""What a case is made of: dye, images and office files."""
