"""Texts for the editors."""

FUNCTION = """def greet(names):
    for name in names:
        if name:
            print(f"Hej {name}: (Ø)")
    return {"count": [len(names)]}"""

LONG_FILE = "\n".join(f"def rule_{n}(order):\n    return order.total > {n}" for n in range(400))
