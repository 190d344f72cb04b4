"""An unlinked object, laid out by hand from the ELF specification."""

import struct


def unlinked_object():
    names = b"\0.data\0.text\0.bss\0.symtab\0.rela.text\0.strtab\0table\0_start\0callee\0"

    def symbol(name, info, section, value, size):
        return struct.pack("<IBBHQQ", names.index(name + b"\0"), info, 0, section, value, size)

    symbols = bytes(24) + symbol(b"table", 1, 1, 1, 2) + symbol(b"_start", 18, 2, 2, 0) + symbol(b"callee", 16, 0, 0, 0)
    sections = [  # name, type, flags, content, link, info, alignment, size of an entry
        (b".data", 1, 3, b"\1\2\3", 0, 0, 8, 0),
        (b".text", 1, 6, bytes.fromhex("0008 0200"), 0, 0, 2, 0),
        (b".bss", 8, 3, bytes(16), 0, 0, 16, 0),
        (b".symtab", 2, 0, symbols, 6, 2, 8, 24),
        (b".rela.text", 4, 0, struct.pack("<QIIq", 2, 3, 3, 4), 4, 2, 8, 24),
        (b".strtab", 3, 0, names, 0, 0, 1, 0),
    ]
    body, headers = b"", bytes(64)
    for name, kind, flags, content, *rest in sections:
        headers += struct.pack("<IIQQQQIIQQ", names.index(name), kind, flags, 0, 64 + len(body), len(content), *rest)
        body += content
    header = struct.pack("<16sHHIQQQI", b"\x7fELF\2\1\1", 1, 0xE9, 1, 0, 0, 64 + len(body), 0)
    return header + struct.pack("<6H", 64, 0, 0, 64, 7, 6) + body + headers
