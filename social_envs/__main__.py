from social_envs.cli import main

main()
