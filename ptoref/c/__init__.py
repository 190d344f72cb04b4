"""The C interface and its SystemVerilog package.

Each model is a process of its own (`model`), so nothing of Python is in the simulator. The shim (ptoref.c) passes it
every record. A round trip costs more than a whole check should, so a `scout` runs ahead and sends the effects of the
coming instructions. ahead.asl, which `build` compiles into the shim, answers from those at once where a record plainly
matches. The model still checks each such record afterwards, so no verdict rests on the scout.
"""
