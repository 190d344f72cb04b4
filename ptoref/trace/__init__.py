"""Commit traces: writing the reference's, and checking an RTL's.

A check flows one way. `readers` turn a file's lines or a testbench's records into a `Commit`, `comparison` holds each
against the reference, and `report` says how that went. Only `waivers`, fixed before the run, let an effect go unshown.
`native` writes and matches the usual records in compiled code.
"""
