package recipe

import (
	"errors"
	"reflect"
	"strconv"

	"github.com/Masterminds/sprig/v3"
)

func callSprig(name string, arguments ...any) (DrawResult, error) {
	result, err := CallSprig(sprig.GenericFuncMap()[name], arguments...)
	return ResultOf(result), err
}

// CallSprig calls a template function. It goes by reflection, since Sprig does not export its type for a certificate.
func CallSprig(function any, arguments ...any) (any, error) {
	called := reflect.ValueOf(function)
	if called.Type().NumIn() != len(arguments) {
		return nil, errors.New("wrong number of args: want " + strconv.Itoa(called.Type().NumIn()))
	}
	values := make([]reflect.Value, len(arguments))
	for i, argument := range arguments {
		wanted := called.Type().In(i)
		values[i] = reflect.ValueOf(argument)
		if argument == nil {
			values[i] = reflect.Zero(wanted)
		}
		if !values[i].Type().AssignableTo(wanted) {
			return nil, errors.New("wrong type for value; expected " + wanted.String() + "; got " + values[i].Type().String())
		}
	}
	results := called.Call(values)
	err, _ := results[len(results)-1].Interface().(error)
	return results[0].Interface(), err
}

// ResultOf returns the parts of a text, or of a certificate as Sprig or a map has it. It is nil for anything else.
func ResultOf(value any) DrawResult {
	switch value := value.(type) {
	case string:
		return DrawResult{WholePart: value}
	case map[string]any:
		certificate, _ := value["Cert"].(string)
		key, _ := value["Key"].(string)
		return DrawResult{CertificatePart: certificate, KeyPart: key}
	}
	fields := reflect.ValueOf(value)
	if fields.Kind() != reflect.Struct || !fields.FieldByName("Cert").IsValid() {
		return nil
	}
	return DrawResult{CertificatePart: fields.FieldByName("Cert").String(), KeyPart: fields.FieldByName("Key").String()}
}
