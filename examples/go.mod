module example.com/lab

go 1.27.0
