package scenarios

import (
	"encoding/json"

	"github.com/quantscope/quantscope/internal/feature"
	"github.com/quantscope/quantscope/internal/lab"
	"github.com/quantscope/quantscope/scenarios/animation"
)

type object = map[string]any

// Schema returns a JSON Schema of the format, for editors. It is made from the
// tables of settings, metrics and steps.
func Schema(panels Panels) []byte {
	schema := record(object{
		"version":     object{"const": Version},
		"title":       textSchema(),
		"description": textSchema(),
		"settings":    reference("settings"),
		"state":       object{"type": "string", "description": "A FakeQuantize state file to load before the first batch."},
		"terms":       described("Terms of the glossary that the scenario introduces, each at the first say that mentions it.", listOf(object{"type": "string"})),
		"show":        described("The only knobs and metrics on screen at the start.", reference("show")),
		"steps":       reference("steps"),
	}, "version", "steps")
	schema["$schema"], schema["title"] = "http://json-schema.org/draft-07/schema#", "quantscope scenario"
	number := numberSchema()
	schema["definitions"] = object{
		"settings": settingsSchema(), "checks": checksSchema(), "steps": stepsSchema(panels), "show": showSchema(),
		"bounds": anyOf(number, record(object{"min": number, "max": number}), record(object{"near": number, "within": number}, "near", "within")),
	}
	text, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		panic(err) // the tables hold only finite numbers and text
	}
	return append(text, '\n')
}

func record(properties object, required ...string) object {
	o := object{"type": "object", "properties": properties, "additionalProperties": false}
	if required != nil {
		o["required"] = required
	}
	return o
}

func anyOf(options ...object) object {
	if len(options) == 1 {
		return options[0]
	}
	return object{"anyOf": options}
}

func reference(name string) object { return object{"$ref": "#/definitions/" + name} }

func described(help string, schema object) object {
	if schema["$ref"] != nil {
		schema = object{"allOf": []object{schema}} // draft 7 ignores what stands beside a $ref
	}
	schema["description"] = help
	return schema
}

func listOf(item object) object { return anyOf(object{"type": "array", "items": item}, item) }

func between(kind string, least, greatest float64) object {
	return object{"type": kind, "minimum": least, "maximum": greatest}
}

func valueSchema(s lab.Setting) object {
	var options []object
	switch s.Kind {
	case lab.Switch:
		options = []object{{"type": "boolean"}, {"enum": []string{"on", "off"}}}
	case lab.Integer:
		options = []object{between("integer", s.Min, s.Max), {"type": "string", "pattern": `^2\^[0-9]+$`}}
	case lab.Number:
		options = []object{between("number", s.Min, s.Max)}
	case lab.Numbers:
		options = []object{listOf(between("number", s.Min, s.Max)), {"type": "string", "pattern": ","}}
	case lab.Text:
		options = []object{{"type": []string{"string", "array"}}}
	}
	if s.Choices != nil {
		options = append(options, object{"enum": s.Choices})
	}
	return anyOf(options...)
}

func settingsSchema() object {
	properties := object{}
	for _, s := range feature.All.Settings {
		properties[s.Name] = described(s.Help, valueSchema(s))
	}
	return record(properties)
}

func checksSchema() object {
	properties := object{}
	for _, m := range feature.All.Metrics {
		properties[m.Name] = described(m.Help, reference("bounds"))
	}
	return record(properties)
}

func stepsSchema(panels Panels) object {
	properties, bare := object{}, []string{}
	for _, t := range stepTypes(panels) {
		schema := t.schema
		if t.bare {
			bare, schema = append(bare, t.key), anyOf(schema, object{"type": "null"})
		}
		properties[t.key] = described(t.help, schema)
	}
	properties["notes"] = described("Speaker notes, which the screen does not show.", textSchema())
	step := record(properties)
	step["if"] = object{"required": []string{"notes"}}
	step["then"], step["else"] = object{"minProperties": 2, "maxProperties": 2}, object{"minProperties": 1, "maxProperties": 1}
	return object{"type": "array", "maxItems": maxSteps, "items": anyOf(step, object{"enum": bare})}
}

func textSchema() object    { return object{"type": "string", "maxLength": maxText} }
func secondsSchema() object { return between("number", 0.01, maxSeconds) }

func commandsSchema() object { return listOf(anyOf(object{"type": "string"}, reference("settings"))) }

func viewSchema() object {
	view, _ := feature.All.Setting("view")
	return valueSchema(view)
}

func panelSchema(panels Panels) object {
	if panels == nil {
		return object{"type": "string"}
	}
	return object{"enum": panels()}
}

func sweepSchema() object {
	return record(object{
		"setting": object{"enum": animation.SweepableNames()},
		"from":    object{"type": "number"}, "to": object{"type": "number"}, "seconds": secondsSchema(),
	}, "setting", "to")
}

func printSchema() object {
	return anyOf(viewSchema(), record(object{
		"view":  viewSchema(),
		"width": between("integer", minPrintWidth, maxPrintWidth), "height": between("integer", minPrintHeight, maxPrintHeight),
	}))
}

func challengeSchema() object {
	return record(object{
		"task": textSchema(), "goal": reference("checks"), "allow": listOf(object{"enum": feature.All.CommandNames()}),
		"hints": listOf(textSchema()), "solution": reference("steps"),
		"then":    described("Actions that run between a submission and its judging.", reference("steps")),
		"changes": described("The most settings that the learner may change.", object{"type": "integer", "minimum": 1}),
		"blind":   described("Hides the goal's metrics until the judging.", object{"type": "boolean"}),
	}, "task", "goal", "solution")
}

func askSchema() object {
	return record(object{
		"question": textSchema(),
		"choices":  object{"type": "array", "minItems": 2, "maxItems": maxChoices, "items": object{"type": []string{"string", "number", "boolean"}}},
		"answer":   described("The right choice's number, from 1, or the number to be typed.", object{"type": "number"}),
		"metric":   described("The metric whose value at the next stop is the answer.", object{"enum": metricNames()}),
		"within":   described("How far off a typed number may be.", numberSchema()),
		"why":      described("Explains the answer.", textSchema()),
		"wrong":    described("Explains wrong replies: by number, or under low and high.", object{"type": "object", "additionalProperties": textSchema()}),
	}, "question")
}

func showSchema() object {
	return anyOf(object{"const": "all"}, record(object{"knobs": listOf(object{"enum": settingNames()}), "metrics": listOf(object{"enum": metricNames()})}))
}

func numberSchema() object {
	return anyOf(object{"type": "number"}, object{"type": "string", "pattern": "%$"})
}

func verbSchema(v lab.Verb) object {
	options := map[lab.Kind][]object{
		lab.Nothing: {{"const": true}},
		lab.Integer: {between("integer", 1, lab.MaxSteps)},
		lab.Number:  {{"type": "number"}},
		lab.Text:    {{"type": "string"}},
	}[v.Kind]
	if v.Choices != nil {
		options = append(options, object{"enum": v.Choices})
	}
	return anyOf(options...)
}
