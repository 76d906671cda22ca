package helm

import (
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/lanyard-dev/lanyard/internal/base/recipe"
)

// Now logs the forms that a time takes without the help of a function below.
func (m *meter) Now() time.Time {
	const printedLayout = "2006-01-02 15:04:05.999999999 -0700 MST"
	now := m.now()
	log := m.execution.rewrites.Log
	log.Add(recipe.Draw{Kind: recipe.DrawTime, Layout: recipe.UnixLayout}, strconv.FormatInt(now.Unix(), 10))
	log.Add(recipe.Draw{Kind: recipe.DrawTime, Layout: printedLayout, Zone: "Local"}, now.String())
	for _, word := range strings.Fields(printedLayout)[:2] {
		log.Add(recipe.Draw{Kind: recipe.DrawTime, Layout: word, Zone: "Local"}, now.Format(word))
	}
	return now
}

func (m *meter) now() time.Time {
	switch rewrites := m.execution.rewrites; {
	case rewrites.Pins != nil:
		return rewrites.Pins.now
	case rewrites.Log != nil:
		return rewrites.Log.Now()
	}
	return time.Now()
}

// timeOf reads a date as Sprig does, to which anything but a time or a count of seconds means now.
func (m *meter) timeOf(date any) time.Time {
	switch date := date.(type) {
	case time.Time:
		return date
	case *time.Time:
		return *date
	case int, int32, int64:
		return time.Unix(reflect.ValueOf(date).Int(), 0)
	}
	return m.now()
}

// isOfClock is false of a date that a chart has parsed in the local zone. A made-up clock is in UTC, and the real one has a monotonic reading.
func isOfClock(date time.Time) bool {
	return date.Location() == time.UTC || date.String() != date.Round(0).String()
}

func (m *meter) DateInZone(layout string, date any, zone string) string {
	how := recipe.Draw{Kind: recipe.DrawTime, Zone: zone, Minutes: int(m.timeOf(date).Sub(m.now()).Round(time.Minute).Minutes())}
	if zone == "Local" && isOfClock(m.timeOf(date)) {
		zone = "UTC" // The output is then the same on every machine.
	}
	format := func(layout string) string {
		return sprigFunction[func(string, any, string) string]("dateInZone")(layout, m.timeOf(date), zone)
	}
	text := format(layout)
	m.chargeText("date", float64(len(text)))
	if log := m.execution.rewrites.Log; log != nil {
		// Tracing takes each word of a date for a value of its own.
		words := strings.FieldsFunc(layout, func(c rune) bool { return c == ' ' || c == ',' })
		for _, how.Layout = range append([]string{layout}, words...) {
			log.Add(how, format(how.Layout))
		}
	}
	return text
}

func (m *meter) Date(format string, date any) string { return m.DateInZone(format, date, "Local") }
func (m *meter) HtmlDate(date any) string            { return m.Date(time.DateOnly, date) }

func (m *meter) HtmlDateInZone(date any, zone string) string {
	return m.DateInZone(time.DateOnly, date, zone)
}

func (m *meter) Ago(date any) string {
	return m.now().Sub(m.timeOf(date)).Round(time.Second).String()
}

func (m *meter) DurationRound(duration any) string {
	if since, isTime := duration.(time.Time); isTime {
		duration = int64(m.now().Sub(since))
	}
	return sprigFunction[func(any) string]("durationRound")(duration)
}
