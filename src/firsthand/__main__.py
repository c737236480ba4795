from firsthand.cli import main

main(prog_name="firsthand")
