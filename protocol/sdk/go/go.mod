module hairspring

go 1.19
