greeting: Welcome to the shop
