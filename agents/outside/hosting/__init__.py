"""The processes that bots run in, and what the operating system holds them to.

Sparring starts a `zygote`, which forks a `host` for each bot, which forks an instance (`player`) for each match.
`processes` is Sparring's end of the first two, and `control` the socket between them. `bubblewrap`, `confinement` and
`seccomp` make the sandbox. `children` and `scratch` see that nothing outlives a match, with or without one.
"""
