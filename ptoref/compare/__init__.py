"""Two builds of one program: whether their results agree, and what each costs. See docs/compilers.md."""
