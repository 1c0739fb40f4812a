'fork'
