{size: large}
