// Package request matches the AWS SDK's inputs in gomock expectations.
package request

import (
	"encoding/json"
	"fmt"

	"github.com/golang/mock/gomock"
)

// Is matches an equal input. It prints both sides as JSON, where gomock would print the addresses of their fields.
func Is[Input any](want *Input) gomock.Matcher {
	described := gomock.WantFormatter(gomock.StringerFunc(func() string { return show(want) }), gomock.Eq(want))
	return gomock.GotFormatterAdapter(gomock.GotFormatterFunc(show), described)
}

func show(input any) string {
	text, err := json.Marshal(input)
	if err != nil {
		return fmt.Sprintf("%+v", input)
	}
	return string(text)
}
