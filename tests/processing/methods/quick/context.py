QUICK = {"context_s": 16}
