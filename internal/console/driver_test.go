package console

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/lanyard-dev/lanyard/internal/testing/testenv"
)

// A tab is a real browser, used as a person would: by what controls are labelled.
type tab struct {
	testing.TB
	ctx context.Context
	// isOutageExpected lets requests fail for want of a server.
	isOutageExpected atomic.Bool
}

func openTab(t testing.TB, url string) *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(testenv.Chromium(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &tab{TB: t, ctx: ctx}
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			// A refused request is logged too, and some are expected. So is a header that only HTTPS and localhost can have.
			isExpected := strings.Contains(message.Text, "responded with a status of 4") ||
				strings.Contains(message.Text, "Cross-Origin-Opener-Policy header has been ignored") ||
				b.isOutageExpected.Load() && strings.Contains(message.Text, "Failed to load resource")
			if err == nil && (message.IsException() || message.Type == "error" && !isExpected) {
				t.Errorf("the page logged: %s", message)
			}
		}
	}()
	t.Cleanup(func() { closeTab(); closeBrowser(); cancel(); <-done })
	b.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(url))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	must(b, chromedp.Do(b.ctx, steps...))
}

// evaluate calls a JavaScript function.
func evaluate[T any](b *tab, function string, args ...any) (T, error) {
	encoded, _ := json.Marshal(append([]any{}, args...))
	return chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, encoded)))
}

func (b *tab) waitUntil(what, function string, args ...any) {
	b.Helper()
	for deadline := time.Now().Add(40 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		holds, err := evaluate[bool](b, function, args...)
		if holds {
			return
		}
		if time.Now().After(deadline) {
			text, _ := evaluate[string](b, "() => document.body.innerText")
			b.Fatalf("waited in vain for %s (%v). The page says:\n%s", what, err, text)
		}
	}
}

func at(path string) string { return fmt.Sprintf(`[data-path="config.%s"]`, path) }

func (b *tab) see(scope, text string) {
	b.Helper()
	b.waitUntil(text+" in "+scope,
		`(scope, text) => [...document.querySelectorAll(scope)].some(e => e.checkVisibility() && e.innerText.includes(text))`, scope, text)
}

func (b *tab) gone(selector string) {
	b.Helper()
	b.waitUntil("no "+selector, `selector => ![...document.querySelectorAll(selector)].some(e => e.checkVisibility())`, selector)
}

// focus waits until the button, link or control whose label starts with the text takes the focus.
func (b *tab) focus(scope, label string) {
	b.Helper()
	b.waitUntil(label+" in "+scope, `(scope, label) => {
		const found = [...document.querySelectorAll(scope + ' :is(label, button, a)')].find(e => e.checkVisibility() && e.innerText.trim().startsWith(label));
		const control = found?.control ?? found;
		control?.focus();
		control?.select?.();
		return document.activeElement === control;
	}`, scope, label)
}

// press uses the keyboard, which every control must answer to, and which does not miss when the page shifts.
func (b *tab) press(scope, label string) {
	b.Helper()
	b.focus(scope, label)
	isLink, err := evaluate[bool](b, "() => document.activeElement.matches('a')")
	must(b, err)
	b.do(chromedp.KeyEvent(map[bool]string{true: kb.Enter, false: " "}[isLink]))
}

// enter types over what the control holds.
func (b *tab) enter(scope, label, text string) {
	b.Helper()
	b.focus(scope, label)
	b.do(chromedp.KeyEvent(text))
}

// choose sets the value by script, as a headless browser draws no list to pick from.
func (b *tab) choose(scope, label, value string) {
	b.Helper()
	b.focus(scope, label)
	b.waitUntil("the option "+value, `value => {
		const list = document.activeElement;
		list.value = value;
		return list.value === value && list.dispatchEvent(new Event('input', {bubbles: true}));
	}`, value)
}

func (b *tab) upload(scope, content string) {
	b.Helper()
	file := filepath.Join(b.TempDir(), "upload.txt")
	must(b, os.WriteFile(file, []byte(content), 0o600))
	b.do(chromedp.SetUploadFiles(chromedp.CSS(scope+" input[type=file]"), []string{file}))
	b.see(scope, "upload.txt loaded")
}

func (b *tab) logIn(name string) {
	b.Helper()
	b.enter("#login", "Token", token+kb.Tab+name+kb.Enter)
	b.gone("#login")
}

// open logs in to a page of the rig's console.
func (r *rig) open(page string) *tab {
	r.Helper()
	b := openTab(r.TB, r.url+"/#/"+page)
	b.logIn("Ada")
	return b
}

func (b *tab) expectOutage() { b.isOutageExpected.Store(true) }

func (b *tab) visit(url string) {
	b.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(url))
	b.logIn("Ada")
}

// text is empty if nothing matches.
func (b *tab) text(selector string) string {
	b.Helper()
	text, err := evaluate[string](b, "selector => document.querySelector(selector)?.innerText ?? ''", selector)
	must(b, err)
	return text
}

func (b *tab) holds(scope, label, value string) {
	b.Helper()
	b.focus(scope, label)
	b.waitUntil(label+" to hold "+value, "value => document.activeElement.value === value", value)
}

// paste goes through the browser's own clipboard, into the control that has the focus.
func (b *tab) paste(text string) {
	b.Helper()
	b.waitUntil("a listener", `text => {
		addEventListener('copy', event => { event.clipboardData.setData('text/plain', text); event.preventDefault() }, {once: true});
		return true;
	}`, text)
	b.waitUntil("a place to copy from", `() => { window.target = document.activeElement; target.blur(); return !void getSelection().removeAllRanges() }`)
	b.do(chromedp.KeyEvent("c", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	b.waitUntil("the focus", `() => !void target.focus()`)
	b.do(chromedp.KeyEvent("v", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
}

// markForm lets a test tell when the form has been drawn anew.
func (b *tab) markForm() {
	b.Helper()
	b.waitUntil("the form", `() => document.querySelector('.config').toggleAttribute('data-old', true)`)
}

func (b *tab) save() {
	b.Helper()
	b.markForm()
	b.press(".bar", "Save")
	b.gone("[data-old]")
	b.see(".bar", "Draft saved")
}

// deploy goes from the form to the end of a deploy.
func (b *tab) deploy(revision int) {
	b.Helper()
	b.press(".bar", "Save and review")
	b.see("#preflight", "passed")
	b.press(".bar", "Deploy")
	b.see("#operation", fmt.Sprintf("Revision %d is deployed", revision))
}

const audit = `canary => [
	...[...document.querySelectorAll('input, select, textarea, button, a')]
		.filter(e => e.checkVisibility() && !(e.labels?.length || e.ariaLabel || e.matches('a, button') && e.innerText)).map(e => 'no label: ' + e.outerHTML),
	document.documentElement.scrollWidth > innerWidth && 'it scrolls sideways',
	(document.documentElement.outerHTML + [...document.querySelectorAll('input, textarea')].map(e => e.value)).includes(canary) && 'it holds a credential',
].filter(Boolean)`

// inspect audits the page at the widths of a phone and a laptop. With LANYARD_SCREENSHOTS, it saves pictures in that folder.
func (b *tab) inspect(name string) {
	b.Helper()
	for _, width := range []int64{375, 1280} {
		b.do(chromedp.EmulateViewport(width, 800))
		faults, err := evaluate[[]string](b, audit, canary)
		if must(b, err); len(faults) > 0 {
			b.Errorf("%s, %d wide: %q", name, width, faults)
		}
		if folder := os.Getenv("LANYARD_SCREENSHOTS"); folder != "" {
			height, err := evaluate[int64](b, "() => document.documentElement.scrollHeight")
			must(b, err)
			b.do(chromedp.EmulateViewport(width, height))
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			must(b, err)
			must(b, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o644))
		}
	}
	b.do(chromedp.EmulateViewport(1280, 800))
}
