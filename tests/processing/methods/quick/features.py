QUICK = {"selection": "forward", "max_features": 3}
