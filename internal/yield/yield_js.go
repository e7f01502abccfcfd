package yield

import (
	"syscall/js"
	"time"
)

// slice is how long work may keep a key waiting.
const slice = 12 * time.Millisecond

var (
	since   time.Time
	resumed = make(chan struct{})
	// A message comes back after the events that wait, and unlike a timer without a delay.
	channel = js.Global().Get("MessageChannel").New()
)

func init() {
	channel.Get("port1").Set("onmessage", js.FuncOf(func(js.Value, []js.Value) any {
		go func() { resumed <- struct{}{} }()
		return nil
	}))
}

// IfDue lets the browser's events and the other goroutines run, if they have waited long
// enough. runtime.Gosched would not do: Go returns to the browser only when all goroutines block.
func IfDue() {
	if time.Since(since) >= slice {
		channel.Get("port2").Call("postMessage", nil)
		<-resumed
		since = time.Now()
	}
}
