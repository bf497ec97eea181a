"""Telling the number of a payment card from other numbers."""


def is_card_number(digits: str) -> bool:
    """By its length, its first digit and Luhn's check digit."""
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return 13 <= len(digits) <= 19 and digits[0] in "23456" and sum(doubled) % 10 == 0
