//go:build !amd64 || purego

package lanes

var run, fill, dot, hinge, addScaled = runPortable, fillPortable, dotPortable, hingePortable, addScaledPortable
