from labsite.cli import main

main()
