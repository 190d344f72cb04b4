"""The C interface and its SystemVerilog package.

Each model is a process of its own (`model`), so nothing of Python is in the simulator. The shim (ptoref.c) passes every
record to that process. A round trip costs more than a whole check should, so a second machine runs ahead and forecasts
the effects of the coming instructions (`forecast`). Where a record plainly matches the forecast, the shim answers at
once, with ahead.asl, which `build` compiles into it. The model still checks each such record afterwards (`ahead`), so
no verdict rests on a forecast.
"""
