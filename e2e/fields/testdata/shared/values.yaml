who: shared
