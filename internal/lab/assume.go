package lab

// Assume gives settings the values that a feature finds for them while the lab
// opens, when nothing has followed from the old ones yet. Later, use [Env.Set].
func (s *State) Assume(assignments ...Assignment) error {
	_, err := s.assign(assignments)
	return err
}
