AWSTemplateFormatVersion: "2010-09-09"
Description: A Goliash agent on Fargate, which reads ECS, Lambda and ECR

Parameters:
  Image:
    Type: String
    MinLength: 1
    Description: The goliash-agent image that you pushed
  ServerUrl:
    Type: String
    MinLength: 1
  Token:
    Type: String
    MinLength: 1
    NoEcho: true
  Cluster:
    Type: String
    MinLength: 1
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: With a route to the server and to AWS's APIs
  SecurityGroups:
    Type: List<AWS::EC2::SecurityGroup::Id>
    Description: The agent needs no inbound rule
  PolicyName:
    Type: String
    Default: goliash-agent
    Description: The policy that was created from iam-policy.json

Resources:
  TokenSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      SecretString: !Ref Token

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 30

  # What the agent may read.
  TaskRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ecs-tasks.amazonaws.com}}
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:policy/${PolicyName}

  # What ECS needs to start it.
  ExecutionRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: ecs-tasks.amazonaws.com}}
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AmazonECSTaskExecutionRolePolicy
      Policies:
        - PolicyName: token
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref TokenSecret}

  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      Family: goliash-agent
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "256"
      Memory: "512"
      TaskRoleArn: !GetAtt TaskRole.Arn
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      Volumes:
        - Name: data
      ContainerDefinitions:
        - Name: agent
          Image: !Ref Image
          ReadonlyRootFilesystem: true
          # The image's own VOLUME, so that Fargate keeps its owner.
          MountPoints:
            - {SourceVolume: data, ContainerPath: /var/lib/goliash-agent}
          Environment:
            - {Name: GOLIASH_SERVER_URL, Value: !Ref ServerUrl}
            # These three are read only with an enrolment token. The stack's id proves that a new task is the same agent.
            - {Name: GOLIASH_AGENT_NAME, Value: !Sub "${Cluster}-${AWS::Region}"}
            - {Name: GOLIASH_AGENT_SCOPE, Value: !Ref Cluster}
            - {Name: GOLIASH_AGENT_IDENTITY, Value: !Ref AWS::StackId}
            - {Name: GOLIASH_LOG_FORMAT, Value: json}
          Secrets:
            - {Name: GOLIASH_AGENT_TOKEN, ValueFrom: !Ref TokenSecret}
          HealthCheck:
            Command: [CMD, goliash-agent, -healthcheck]
          LogConfiguration:
            LogDriver: awslogs
            Options:
              awslogs-group: !Ref Logs
              awslogs-region: !Ref AWS::Region
              awslogs-stream-prefix: agent

  Service:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      LaunchType: FARGATE
      DesiredCount: 1
      NetworkConfiguration:
        AwsvpcConfiguration:
          Subnets: !Ref Subnets
          SecurityGroups: !Ref SecurityGroups
      Tags:
        - {Key: goliash.service, Value: goliash-agent}
