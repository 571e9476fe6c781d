package azure

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"github.com/paimon-go/paimon_go/gocore/internal/signin"
)

// commandLogin asks Azure's command line for a token of whoever ran az login.
type commandLogin struct {
	tenant string
	// profile is the directory in which the command keeps its login. It finds that itself, and is another login by it.
	profile string
}

func (commandLogin) name() string { return "the Azure CLI" }

func (l commandLogin) token(ctx context.Context) (signin.Token, error) {
	ctx, cancel := context.WithTimeout(ctx, signin.Patience)
	defer cancel()
	arguments := []string{"account", "get-access-token", "--output", "json", "--resource", resource}
	if l.tenant != "" {
		arguments = append(arguments, "--tenant="+l.tenant)
	}
	command := exec.CommandContext(ctx, "az", arguments...)
	// az is a script, whose child would keep the output open after a cancellation.
	command.WaitDelay = 100 * time.Millisecond
	output, err := command.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return signin.Token{}, errors.New("it is not on the PATH")
	}
	// The output alone tells: a host process that ignores SIGCHLD makes the wait fail although the command did not.
	token := signin.ParseToken(output)
	if token.Value == "" {
		return signin.Token{}, errors.New("az account get-access-token gave no token")
	}
	return token, nil
}
