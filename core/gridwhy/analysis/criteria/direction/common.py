"""The answers and the reason for silence that these criteria share."""

FORWARD, REVERSE = GRADES = ("forward", "reverse")
NOT_SHIFTED = "It is a short circuit, and more than the neutral moves."
