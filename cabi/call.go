package main

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow/cdata"

	"github.com/paimon-go/paimon_go/gocore/fault"
	"github.com/paimon-go/paimon_go/gocore/parallel"
	"github.com/paimon-go/paimon_go/gocore/progress"
)

// call is one run of an operation. Operations use ctx, and the methods keep, rows, collect, stream and schema.
type call struct {
	ctx     context.Context
	stop    context.CancelCauseFunc
	changes bool
	input   *input
	// questions has what the operation wants the host to compute.
	questions *questions
	watcher   progress.Watcher
	warned    warnings
	done      chan struct{}
	// cancelled is set if it was the host that stopped the call.
	cancelled atomic.Bool

	mu sync.Mutex
	// outcome is the final reply, once there is one.
	outcome []byte
	// made holds the handles in the result. They pass to the host if it saw them and did not cancel the call:
	// an interrupt can strike between the reply and the host's reading it.
	made         []handle
	seen, closed bool
	freeText     func()
}

type reply struct {
	State    string         `json:"state"`
	Progress *progressReply `json:"progress,omitempty"`
	Result   any            `json:"result,omitempty"`
	Error    *errorReply    `json:"error,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`
	// Advice is what the error and the warnings tell the caller to do, for the host to spell in its own way.
	Advice []fault.Advice `json:"advice,omitempty"`
}

type progressReply struct {
	Stage string `json:"stage"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

type errorReply struct {
	Kind    fault.Kind `json:"kind"`
	Message string     `json:"message"`
	// Thing and Name say what a NotFound misses.
	Thing fault.Thing `json:"thing,omitempty"`
	Name  string      `json:"name,omitempty"`
}

func (r reply) encode() []byte {
	text, err := json.Marshal(r)
	if err != nil {
		return failure(fault.Internal.Errorf("cannot encode a result: %w", err)).encode()
	}
	return text
}

func failure(err error) reply {
	described := &errorReply{Kind: fault.KindOf(err), Message: err.Error()}
	described.Thing, described.Name = fault.WhatIsMissing(err)
	return reply{State: "done", Error: described, Advice: fault.AdviceIn(err)}
}

func start(name string, target handle, arguments string, inputSchema *cdata.CArrowSchema) *call {
	op, known := operations[name]
	c := &call{changes: op.changes, questions: newQuestions(), done: make(chan struct{})}
	c.ctx, c.stop = context.WithCancelCause(progress.Watch(c.warned.catch(context.Background()), &c.watcher))
	var err error
	if inputSchema != nil {
		c.input, err = newInput(c.ctx, inputSchema)
	}
	if !known {
		err = fault.InvalidArgument.Errorf("there is no operation %q; the library may be out of date", name)
	}
	parallel.Go(func() error {
		var outcome []byte
		if err == nil {
			err = guarded(func() error {
				result, err := op.run(c, target, arguments)
				if err == nil {
					outcome = c.warned.moveTo(reply{State: "done", Result: result}).encode()
				}
				return err
			})
		}
		c.finish(outcome, err)
		return nil
	})
	return c
}

func (c *call) cancel() {
	c.cancelled.Store(true)
	c.stop(nil)
}

// failure is the reply for an error. A call that was stopped for a shortage reports that, and not that it was stopped.
func (c *call) failure(err error) reply {
	if cause := context.Cause(c.ctx); cause != nil && fault.KindOf(err) == fault.Cancelled {
		return failure(cause)
	}
	return failure(err)
}

func (c *call) finish(outcome []byte, err error) {
	defer close(c.done)
	if err != nil {
		failed := c.failure(err)
		outcome = c.warned.moveTo(failed).encode()
	}
	c.mu.Lock()
	c.outcome = outcome
	unwanted := err != nil || c.closed
	c.mu.Unlock()
	if unwanted {
		c.releaseMade()
	}
	if c.input != nil {
		c.input.close()
	}
}

// wait returns the next reply, as paimon_wait documents it.
func (c *call) wait(timeout time.Duration) []byte {
	if err := shortage(); err != nil {
		c.stop(err)
	}
	cancelled := c.ctx.Err() != nil
	if cancelled && !c.changes {
		return c.failure(c.ctx.Err()).encode()
	}
	var hungry, asking, abandoned <-chan struct{}
	if !cancelled {
		asking = c.questions.asking
	}
	if c.input != nil && !cancelled {
		hungry = c.input.hungry
	}
	if !c.changes {
		abandoned = c.ctx.Done()
	}
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case <-c.done:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.seen = true
		return c.outcome
	case <-abandoned:
		return c.failure(c.ctx.Err()).encode()
	case <-hungry:
		return reply{State: "hungry"}.encode()
	case <-asking:
		return reply{State: "asking"}.encode()
	case <-timer.C:
		running := reply{State: "running"}
		if meter := c.watcher.Current(); meter != nil {
			running.Progress = &progressReply{Stage: meter.Stage, Done: meter.Done(), Total: meter.Total}
		}
		return running.encode()
	}
}

// keep returns a handle to put in the result. It is released again if the host never gets to see it.
func (c *call) keep(object any) handle {
	id := newHandle(object)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.made = append(c.made, id)
	return id
}

func (c *call) releaseMade() {
	c.mu.Lock()
	made := c.made
	c.made = nil
	c.mu.Unlock()
	for _, id := range made {
		quietly(id.release)
	}
}

// lend records how to free the text that the host is now reading, and frees the one before.
func (c *call) lend(freeText func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.freeText != nil {
		c.freeText()
	}
	c.freeText = freeText
}

func (c *call) close() {
	c.mu.Lock()
	c.closed = true
	unclaimed := c.outcome != nil && (!c.seen || c.cancelled.Load())
	c.mu.Unlock()
	c.cancel()
	c.lend(nil)
	if unclaimed {
		c.releaseMade()
	}
}
