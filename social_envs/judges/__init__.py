def load_judge(specs, load):
    return None
