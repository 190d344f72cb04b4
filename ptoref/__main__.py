from ptoref.cli import main

main(prog_name="ptoref")
