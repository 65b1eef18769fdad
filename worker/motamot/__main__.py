from motamot.cli.main import main

main()
