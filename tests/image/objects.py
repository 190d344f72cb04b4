"""An object and a position-independent executable, laid out by hand from the ELF specification."""

import struct


def unlinked_object(code=b"\x00\x08\x02\x00", has_relocation=True):
    names = b"\0.data\0.text\0.bss\0.symtab\0.rela.text\0.strtab\0table\0_start\0callee\0"

    def symbol(name, info, section, value, size):
        return struct.pack("<IBBHQQ", names.index(name + b"\0"), info, 0, section, value, size)

    symbols = bytes(24) + symbol(b"table", 1, 1, 1, 2) + symbol(b"_start", 18, 2, 2, 0) + symbol(b"callee", 16, 0, 0, 0)
    sections = [  # name, type, flags, content, link, info, alignment, size of an entry
        (b".data", 1, 3, b"\1\2\3", 0, 0, 8, 0),
        (b".text", 1, 6, code, 0, 0, 2, 0),
        (b".bss", 8, 3, bytes(16), 0, 0, 16, 0),
        (b".symtab", 2, 0, symbols, 6, 2, 8, 24),
        (b".rela.text", 4, 0, struct.pack("<QIIq", 2, 3, 3, 4) * has_relocation, 4, 2, 8, 24),
        (b".strtab", 3, 0, names, 0, 0, 1, 0),
    ]
    body, headers = b"", bytes(64)
    for name, kind, flags, content, *rest in sections:
        headers += struct.pack("<IIQQQQIIQQ", names.index(name), kind, flags, 0, 64 + len(body), len(content), *rest)
        body += content
    header = struct.pack("<16sHHIQQQI", b"\x7fELF\2\1\1", 1, 0xE9, 1, 0, 0, 64 + len(body), 0)
    return header + struct.pack("<6H", 64, 0, 0, 64, 7, 6) + body + headers


def position_independent(code, relocation=9, library=False):
    """The code is at 0x200. A relocation makes the pointer at 0x300 point at the 42 that follows it."""
    tags = [(5, 0x310), (10, 8), (7, 0x320), (8, 24), (9, 24)]  # DT_STRTAB and DT_RELA, with their sizes
    dynamic = b"".join(struct.pack("<qQ", *tag) for tag in [*tags, *[(1, 1)] * library, (0, 0)])
    data = struct.pack("<QQ16sQQq", 0, 42, b"\0lib.so", 0x300, relocation, 0x308) + dynamic
    segments = [(1, 5, 0x200, len(code)), (1, 6, 0x300, len(data)), (2, 6, 0x338, len(dynamic))]
    file = struct.pack("<16sHHIQQQI6H", b"\x7fELF\2\1\1", 3, 0xE9, 1, 0x200, 64, 0, 0, 64, 56, 3, 64, 0, 0)
    for kind, flags, at, size in segments:
        file += struct.pack("<II6Q", kind, flags, at, at, at, size, size, 0x1000)
    return (file.ljust(0x200, b"\0") + code).ljust(0x300, b"\0") + data
