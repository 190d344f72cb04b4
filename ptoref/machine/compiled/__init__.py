"""The machine as machine code: the ASL that only ever runs compiled, and Python's part in running it.

driver.asl is the run loop, and `driver` calls it. `regions` compiles hot code. The other ASL files keep the effects of
steps, write and match commit records, and switch between PEs.
"""
