package main

// What a container runtime does behind the library. This part is ours, and so proves nothing about containerd or CRI-O.

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	terminal "k8s.io/client-go/tools/remotecommand"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"k8s.io/kubelet/pkg/cri/streaming"
	"k8s.io/kubelet/pkg/cri/streaming/remotecommand"
	utilexec "k8s.io/utils/exec"
)

type container struct {
	spec           corev1.Container
	home           string
	life           context.Context
	kill           context.CancelFunc
	main           *process
	stdout, stderr broadcast
	log            record
}

func start(ctx context.Context, spec corev1.Container, home string) (_ *container, err error) {
	c := &container{spec: spec, home: home}
	c.life, c.kill = context.WithCancel(ctx)
	c.main, err = c.spawn(slices.Concat(spec.Command, spec.Args), spec.TTY, io.MultiWriter(&c.log, &c.stdout), io.MultiWriter(&c.log, &c.stderr))
	if err == nil && !spec.Stdin && !spec.TTY {
		err = c.main.stdin.Close()
	}
	return c, err
}

// wait gives the exit code, which is negative after a signal.
func (c *container) wait() int32 {
	defer c.kill()
	_ = c.main.wait()
	return int32(c.main.ProcessState.ExitCode())
}

func (c *container) ExecInContainer(_ context.Context, _ string, _ types.UID, _ string, command []string, in io.Reader, out, errs io.WriteCloser, tty bool, sizes <-chan terminal.TerminalSize, _ time.Duration) error {
	guest, err := c.spawn(command, tty, out, errs)
	if err != nil {
		return err
	}
	go guest.resize(sizes)
	go guest.feed(in, !tty)
	if failure, ok := errors.AsType[*exec.ExitError](guest.wait()); ok {
		return &utilexec.ExitErrorWrapper{ExitError: failure}
	}
	return nil
}

// checkAttach has the library judge the request that a kubelet would make, whose tty is the container's.
func (c *container) checkAttach(options *remotecommand.Options) error {
	request := &runtimeapi.AttachRequest{ContainerId: c.spec.Name, Tty: c.spec.TTY, Stdin: options.Stdin, Stdout: options.Stdout, Stderr: options.Stderr}
	_, err := must(streaming.NewServer(streaming.DefaultConfig, nil)).GetAttach(request)
	return err
}

func (c *container) AttachContainer(_ context.Context, _ string, _ types.UID, _ string, in io.Reader, out, errs io.WriteCloser, _ bool, sizes <-chan terminal.TerminalSize) error {
	defer c.stdout.add(out)()
	defer c.stderr.add(errs)()
	go c.main.resize(sizes)
	left := make(chan struct{})
	if in != nil && c.spec.Stdin {
		go func() {
			once := c.spec.StdinOnce && !c.spec.TTY
			if c.main.feed(in, once); !once {
				close(left)
			}
		}()
	}
	select {
	case <-left:
	case <-c.life.Done():
	}
	return nil
}

// PortForward ends the stream before the library reports any error, which is the harder order for a client.
func (c *container) PortForward(_ context.Context, _ string, _ types.UID, port int32, stream io.ReadWriteCloser) error {
	defer stream.Close()
	connection, err := net.Dial("tcp", net.JoinHostPort(loopback, strconv.Itoa(int(port))))
	if err != nil {
		return err
	}
	defer connection.Close()
	go func() {
		_, _ = io.Copy(connection, stream)
		_ = connection.(*net.TCPConn).CloseWrite()
	}()
	_, err = io.Copy(stream, connection)
	return err
}

type process struct {
	*exec.Cmd
	stdin    io.WriteCloser
	terminal *os.File
	shown    sync.WaitGroup
}

// spawn starts a process whose group is killed with the container.
func (c *container) spawn(words []string, tty bool, out, errs io.Writer) (_ *process, err error) {
	if len(words) == 0 {
		return nil, errors.New("there is no command")
	}
	p := &process{Cmd: exec.CommandContext(c.life, words[0], words[1:]...)}
	p.Dir, p.Env = c.home, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.home}
	for _, variable := range c.spec.Env {
		p.Env = append(p.Env, variable.Name+"="+variable.Value)
	}
	p.Cancel = func() error { return syscall.Kill(-p.Process.Pid, syscall.SIGKILL) }
	if !tty {
		p.Stdout, p.Stderr, p.stdin, p.SysProcAttr = out, errs, must(p.StdinPipe()), &syscall.SysProcAttr{Setpgid: true}
		return p, p.Start()
	}
	p.Env = append(p.Env, "TERM=xterm")
	if p.terminal, err = pty.Start(p.Cmd); err == nil {
		p.stdin = p.terminal
		p.shown.Go(func() { _, _ = io.Copy(out, p.terminal) })
	}
	return p, err
}

func (p *process) feed(in io.Reader, thenClose bool) {
	if in != nil {
		_, _ = io.Copy(p.stdin, in)
		// To hang up with input unread would reset the connection, and lose the outcome.
		_, _ = io.Copy(io.Discard, in)
	}
	if thenClose {
		_ = p.stdin.Close()
	}
}

func (p *process) resize(sizes <-chan terminal.TerminalSize) {
	if p.terminal != nil && sizes != nil {
		for size := range sizes {
			warn(pty.Setsize(p.terminal, &pty.Winsize{Rows: size.Height, Cols: size.Width}))
		}
	}
}

func (p *process) wait() error {
	defer p.stdin.Close()
	defer p.shown.Wait()
	return p.Wait()
}

// A record is all that was written to it.
type record struct {
	mutex sync.Mutex
	bytes []byte
}

func (r *record) Write(bytes []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.bytes = append(r.bytes, bytes...)
	return len(bytes), nil
}

func (r *record) soFar() []byte {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.bytes
}

// A broadcast writes to every attached client.
type broadcast struct{ clients sync.Map }

func (b *broadcast) add(client io.Writer) (remove func()) {
	if client != nil {
		b.clients.Store(client, nil)
	}
	return func() { b.clients.Delete(client) }
}

func (b *broadcast) Write(bytes []byte) (int, error) {
	for client := range b.clients.Range {
		_, _ = client.(io.Writer).Write(bytes)
	}
	return len(bytes), nil
}
