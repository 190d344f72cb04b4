"""Writes and checks the usual records of a long trace in compiled code. Python keeps all the others."""
