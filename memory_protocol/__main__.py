from memory_protocol._main import main

main()
