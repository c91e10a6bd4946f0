complete -c bezmap -a '(bezmap --complete (commandline -opc)[2..] (commandline -ct | string collect -a))'
