from siglib.cli import main

main()
