"""What a build offers and cuts, and how two builds differ in that."""
