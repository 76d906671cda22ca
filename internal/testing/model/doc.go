// Package model tests Lanyard's promises on a real API server, under random sequences of commands and mishaps.
//
// A seed gives a sequence of steps. After each step the test compares the live objects with a model, which knows
// only who made each object and which values pods have had. A failure is shrunk to a shortest sequence that it can find.
//
// The API server has no controllers. The test stands in for three things that they or time would do:
// it clears the finalizer of a deleted volume claim, it ends the Lease of a killed command,
// and it takes pods to start with the values that their Secrets have when the pod template changes.
package model
