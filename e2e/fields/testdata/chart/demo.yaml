who: named after the app
