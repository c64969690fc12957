from webant.cli.app import main

main()
