from codeact.apps.cli import main

main()
