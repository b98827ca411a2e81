from previewbot.cli import main

main()
