from termyard.cli.main import main

main()
