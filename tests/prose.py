"""Text in which no word comes twice, so that a witness's count of words can be foreseen."""


def words(count, letter="w"):
    """Each has ten letters and digits, and a space after all but the last."""
    return " ".join(f"{letter}{number:09}" for number in range(count))


def lines(count, letter="w"):
    return words(count, letter).replace(" ", "\n")
