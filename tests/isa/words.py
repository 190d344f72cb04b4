"""Instruction words of a given form, with chosen bits in their fields."""


def word_of(form, noise):
    """The form's fixed bits, with `noise` in all the others."""
    return (form.match | noise & ~form.mask) % (1 << 8 * form.length)


def legal_bytes(form, noise):
    """As word_of, with each constrained field moved to a value that it allows."""
    word = word_of(form, noise)
    for field, allowed in form.constraints:
        word = word & ~field.insert(-1) | field.insert(sorted(allowed)[field.extract(word) % len(allowed)])
    return word.to_bytes(form.length, "little")
