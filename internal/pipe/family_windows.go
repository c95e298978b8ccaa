package pipe

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// family is a child and all that it starts. They form a job, which Windows kills when its handle closes, also at this process's death.
type family struct{ job windows.Handle }

func startFamily(child *exec.Cmd) (*family, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	f := &family{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		// Ctrl-C at the console does not reach a new process group.
		child.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
		err = child.Start()
	}
	if err == nil {
		var assigned error
		err = child.Process.WithHandle(func(process uintptr) { assigned = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
		if err = errors.Join(err, assigned); err != nil {
			_ = child.Process.Kill()
			_ = child.Wait()
		}
	}
	if err != nil {
		f.kill()
		return nil, err
	}
	return f, nil
}

func (f *family) kill() { _ = windows.CloseHandle(f.job) }

// eagerReader has nothing to add here: a pipe is read on the caller's thread.
func eagerReader(file *os.File) io.Reader { return file }
