who: no
mode: 0644
day: 2024-01-02
big: 9007199254740993
million: 1000000
real: 1.10
