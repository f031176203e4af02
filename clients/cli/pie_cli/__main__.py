from pie_cli.main import main

main()
