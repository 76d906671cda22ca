package main

import "github.com/spf13/cobra"

func newConsole() *cobra.Command { return &cobra.Command{Use: "console", Hidden: true} }
